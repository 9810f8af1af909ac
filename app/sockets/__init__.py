"""Socket.IO. `feed.py` is the twin's, `node.py` a web node's, and both fan out through `audience.py`."""
