"""The process: command line, web server, HTTP API, socket feed and access."""
