# The HTTP API and the web page. It listens on all addresses, so it starts only with a token:
#   docker build --tag esdup .
#   docker run --env ESDUP_TOKEN --publish 127.0.0.1:8000:8000 --volume esdup:/data esdup
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY mappings mappings
COPY esdup esdup
RUN python -m venv /opt/esdup && /opt/esdup/bin/pip install --no-cache-dir '.[serve]'

FROM python:3.12-slim
# OpenDocument text (.odt), Word 97 (.doc) and some Excel 97 (.xls) files need LibreOffice.
# It makes the image much larger, so it is left out unless you give --build-arg LIBREOFFICE=yes
ARG LIBREOFFICE
RUN if [ -n "$LIBREOFFICE" ]; then \
        apt-get update && apt-get install --yes --no-install-recommends \
            libreoffice-writer-nogui libreoffice-calc-nogui libreoffice-math-nogui \
        && rm -rf /var/lib/apt/lists; \
    fi
COPY --from=build /opt/esdup /opt/esdup
RUN useradd --create-home --uid 1000 esdup && install --directory --owner esdup /data
USER 1000
ENV PATH=/opt/esdup/bin:$PATH ESDUP_HOST=0.0.0.0 ESDUP_PORT=8000 ESDUP_DATA=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as u; u.urlopen(f'http://127.0.0.1:{os.environ[\"ESDUP_PORT\"]}/health')"]
ENTRYPOINT ["esdup"]
CMD ["serve"]
