# For an NVIDIA GPU, build with --build-arg TORCH_INDEX=https://pypi.org/simple
FROM python:3.12-slim-bookworm AS build
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/chimein/bin:$PATH
WORKDIR /source
COPY locks locks
RUN python -m venv /opt/chimein \
    && pip install --no-deps --require-hashes --requirement locks/runtime.txt \
    && if [ "$TORCH_INDEX" = https://pypi.org/simple ]; \
    then pip install --no-deps --require-hashes --requirement locks/torch.txt; \
    else pip install --no-deps --index-url "$TORCH_INDEX" "torch==2.13.0"; fi
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
COPY core core
COPY storage storage
RUN pip install --no-deps --no-build-isolation .

FROM python:3.12-slim-bookworm
# git fetches the repositories that are sources.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --home-dir /data --no-create-home chimein \
    && install --directory --owner chimein --mode 700 /data
COPY --from=build /opt/chimein /opt/chimein
ENV PATH=/opt/chimein/bin:$PATH \
    CHIMEIN_DATA_DIR=/data \
    CHIMEIN_LOG_FORMAT=json \
    CHIMEIN_MONITOR__HOST=0.0.0.0 \
    CHIMEIN_MONITOR__PORT=9464
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 9464
# The first start downloads the models.
HEALTHCHECK --start-period=30m --interval=30s --timeout=5s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/healthz')"]
ENTRYPOINT ["chimein"]
CMD ["run"]
