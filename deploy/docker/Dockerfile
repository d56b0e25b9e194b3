# NOT RUN: no image has been built from this file. `./dev install`, which it runs, is tested.
#
#   docker build -f deploy/docker/Dockerfile -t weir .
#   docker run -p 127.0.0.1:9123:9123 -p 127.0.0.1:9180:9180 -p 127.0.0.1:9181:9181 -v weir:/var/lib/weir weir

# For compose.yaml.
FROM debian:12-slim AS etcd
RUN apt-get update && apt-get install --yes --no-install-recommends etcd-server && rm -rf /var/lib/apt/lists/*
USER etcd
ENTRYPOINT ["etcd"]

FROM debian:12-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git
COPY . /src
RUN --mount=type=cache,target=/cache WEIR_CACHE=/cache/weir MAMBA_ROOT_PREFIX=/cache/mamba /src/dev install /opt/weir

FROM debian:12-slim AS weir
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 9123 --user-group --home-dir /var/lib/weir --no-create-home weir \
    && install -d -o weir -g weir /var/lib/weir /var/lib/weir-shared
COPY --from=build /opt/weir /opt/weir
ENV PATH=/opt/weir/bin:$PATH
USER 9123:9123
WORKDIR /var/lib/weir
VOLUME /var/lib/weir
EXPOSE 9123 9180 9181
HEALTHCHECK --interval=10s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:9180/readyz"]
ENTRYPOINT ["weir"]
# Clients are told to come back through localhost, where the port above is published.
CMD ["serve", "--data-dir=/var/lib/weir", "-Dbind.listeners=FLUSS://0.0.0.0:9123", "-Dadvertised.listeners=FLUSS://localhost:9123"]
