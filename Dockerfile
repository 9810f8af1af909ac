# docker build -t floortwin . && docker run --init -p 127.0.0.1:8050:8050 -v floortwin:/data floortwin
FROM python:3.11-slim-bookworm

# SUMO links to these, even without a screen.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libatomic1 libexpat1 libgl1 libx11-6 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data floortwin \
    && install -d -o floortwin -g floortwin /data /var/cache/floortwin

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore NUMBA_CACHE_DIR=/var/cache/floortwin

COPY requirements.txt /src/
RUN pip install -r /src/requirements.txt
COPY . /src
RUN pip install --no-deps /src

USER 10001
WORKDIR /data
# On another kind of CPU than the builder's, each kernel is compiled again when it is first used.
RUN python /src/deploy/compile_kernels.py

ENV DATABASE_URL=/data/site.floortwin
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8050/healthz', timeout=4)"]
ENTRYPOINT ["floortwin"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
