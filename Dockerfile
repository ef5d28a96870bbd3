ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /src
# The dependencies come first, so that a change to the source reuses their layer.
COPY requirements/run.txt requirements/
RUN python3 -m venv /opt/secateur \
    && /opt/secateur/bin/pip install --no-cache-dir --no-deps --requirement requirements/run.txt
COPY pyproject.toml README.md ./
COPY examples examples
COPY migrations migrations
COPY service service
RUN /opt/secateur/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE}
RUN useradd --uid 10001 --create-home secateur \
    && install -d -o secateur -g secateur -m 0700 /data
COPY --from=build /opt/secateur /opt/secateur
ENV PATH=/opt/secateur/bin:$PATH \
    SECATEUR_DATA_DIR=/data \
    SECATEUR_HOST=0.0.0.0
USER 10001
WORKDIR /home/secateur
# Into this user's cache folder. On another kind of CPU, they compile again at the first start.
RUN python -m secateur.worker.kernels
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:%s/health/ready' % os.environ.get('SECATEUR_PORT', 8000), timeout=4)"]
CMD ["secateur", "serve"]
