# See docs/docker.md. Python's packages are pinned by constraints.txt.
FROM python:3.11.14-slim-bookworm AS base
ENV PATH=/opt/biorig/bin:$PATH


FROM base AS build
ARG EXTRAS=postgres
WORKDIR /src
COPY . .
RUN python -m venv /opt/biorig \
    && /opt/biorig/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"


FROM base
# Debian's revision is left open, since its mirrors drop the old one with each security fix.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        "adb=1:29.0.6-*" "libusb-1.0-0=2:1.0.26-*" "tini=0.19.0-*" \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --groups dialout,plugdev,video --home-dir /data biorig \
    && install -d -o biorig -g biorig -m 700 /data
COPY --from=build /opt/biorig /opt/biorig

# By number, so that an orchestrator can see that it is not root.
USER 10001
# The default store, a PostgreSQL store's key and adb's key all fall in the volume.
ENV HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]

# tini reaps what adb and the matchers leave behind.
ENTRYPOINT ["tini", "--", "biorig"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000", "--plain-http"]
