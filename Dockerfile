# The Debian in which the programs are built, and whose shared libraries they take along.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
# The packages come first, so that a change to the code reuses their layer.
COPY scripts/lib/common.sh scripts/lib/
RUN bash -c 'source scripts/lib/common.sh && need_compiler && need_packages ca-certificates'
COPY . .
ARG PARTITIOND_WERROR=OFF
# ccache hashes the locale, so with the usual one a mounted cache is of use.
ENV LANG=C.UTF-8
RUN scripts/build && scripts/lib/image-root /image && mkdir /empty

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /run/partitiond
USER 65532:65532
ENV PATH=/usr/bin \
    PARTITIOND_LISTEN=unix:/run/partitiond/api.sock \
    PARTITIOND_SERVER=unix:/run/partitiond/api.sock \
    PARTITIOND_METRICS_LISTEN=0.0.0.0:9464
# With a volume here, the root can be read-only.
VOLUME /run/partitiond
EXPOSE 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["/usr/bin/partitionctl", "health"]
ENTRYPOINT ["/usr/bin/partitiond"]
