FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# `dlq approve` signs with ssh-keygen.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home oncall
COPY --from=build /src/target/release/dlq /usr/local/bin/dlq
USER oncall
WORKDIR /home/oncall
# The audit file, the archives and their key live here. Mount a named volume to keep them.
VOLUME /home/oncall
ENTRYPOINT ["dlq"]
