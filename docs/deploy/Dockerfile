# Untested. Build it from the top of the repository: docker build -f docs/deploy/Dockerfile .
FROM rust:1.100-trixie AS build
WORKDIR /source
COPY . .
RUN SQLX_OFFLINE=true cargo install --locked --path . --root /usr/local

FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl && rm -rf /var/lib/apt/lists/* \
    && useradd --system skillmill && install -d -o skillmill /data /cache
COPY --from=build /usr/local/bin/skillmill /usr/local/bin/
USER skillmill
ENV SKILLMILL_HOME=/data XDG_CACHE_HOME=/cache SKILLMILL_LISTEN=0.0.0.0:8470
EXPOSE 8470
ENTRYPOINT ["skillmill"]
CMD ["serve", "--no-link"]
