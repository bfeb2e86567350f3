# From the top of the checkout:
#
#   docker build -f docker/Dockerfile -t graph-os .
#   docker build -f docker/Dockerfile -t graph-os:node --target with-node .

# Debian 12, or an image made from it.
ARG BASE=debian:bookworm-slim
# An image with Node and npm under /usr/local.
ARG NODE=node:26-bookworm-slim
# An image with /bin/micromamba, which gets GCC and CMake.
ARG MICROMAMBA=mambaorg/micromamba:2

FROM ${MICROMAMBA} AS micromamba

FROM ${BASE} AS toolchain
ENV LANG=C.UTF-8
WORKDIR /src/graph-os
COPY tools/setup.sh tools/packages.txt tools/
COPY --from=micromamba /bin/micromamba /usr/local/bin/
RUN bash -c 'source tools/setup.sh && need_packages build package && need_compiler'

FROM toolchain AS build
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache tools/package

FROM scratch AS package
COPY --from=build /src/graph-os/build/package/*.deb /

# It installs the package, which knows the libraries that graph-os needs. libatomic1 is for Node.
FROM ${BASE} AS runtime
COPY --from=package /*.deb /tmp/
RUN groupadd --gid 10001 graph-os \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/graph-os/home --shell /usr/sbin/nologin graph-os \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/*.deb curl libatomic1 tini \
 && apt-get clean \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/*
COPY --chmod=755 docker/healthcheck /usr/local/bin/
ENV AGENT_UTILITIES_CONFIG_DIR=/etc/graph-os \
    AGENT_UTILITIES_DATA_DIR=/var/lib/graph-os/state \
    HOME=/var/lib/graph-os/home \
    LANG=C.UTF-8 \
    MCP_TRANSPORT=streamable-http \
    MCP_HOST=0.0.0.0 \
    MCP_PORT=9000
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/graph-os
VOLUME /var/lib/graph-os
EXPOSE 9000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["healthcheck"]
# tini reaps what children leave behind. It signals graph-os alone, which stops its children itself.
ENTRYPOINT ["tini", "--", "graph-os"]
CMD []

FROM ${NODE} AS node

FROM runtime AS with-node
COPY --from=node /usr/local/bin /usr/local/bin
COPY --from=node /usr/local/lib /usr/local/lib

# The last stage is the default target.
FROM runtime
