web: python -m app serve ${FLOORTWIN_SITE:-site.floortwin} --host 0.0.0.0 --port $PORT --no-browser
