ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 ORT_DISABLE_TELEMETRY=1
WORKDIR /src
COPY requirements.txt .
RUN python -m venv /opt/gate && /opt/gate/bin/pip install --require-hashes -r requirements.txt
COPY . .
RUN /opt/gate/bin/pip install --no-deps .
RUN GATE_MODELS_DIR=/opt/models /opt/gate/bin/gate models pull

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --no-create-home --home-dir /data gate && install -d -o 10001 -g 10001 /data
COPY --from=build /opt/models /opt/models
COPY --from=build /opt/gate /opt/gate
# Only /data and /tmp are written to. With no token, the gate refuses these addresses and says why.
ENV PATH=/opt/gate/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ORT_DISABLE_TELEMETRY=1 \
    GATE_MODELS_DIR=/opt/models \
    GATE_DATA_DIR=/data \
    GATE_HOST=0.0.0.0 \
    GATE_WORKER_HOST=0.0.0.0
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=2m --timeout=5s CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('GATE_PORT') or 8000)); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["gate"]
CMD ["serve"]
