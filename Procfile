web: env DATABASE_URL="${DATABASE_URL:-site.floortwin}" python -m app serve --host 0.0.0.0 --port $PORT --no-browser
