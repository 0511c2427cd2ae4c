# One Elasticsearch node, and the esdup service on it. Both are published on loopback only.
#   export ESDUP_TOKEN=$(openssl rand -hex 16)
#   docker compose up --wait                   # then open http://127.0.0.1:8000 and enter the token
#   docker compose up --wait elasticsearch     # the node alone, which needs no token
services:
  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:${ES_VERSION:-9.5.2}
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - "127.0.0.1:9200:9200"
    volumes:
      - data:/usr/share/elasticsearch/data
    healthcheck:
      test: ["CMD", "curl", "-fs", "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=2s"]
      interval: 5s
      timeout: 5s
      retries: 40

  esdup:
    build: .
    environment:
      ESDUP_URL: http://elasticsearch:9200
      # Without a token the service refuses to start, and its log says why.
      ESDUP_TOKEN: ${ESDUP_TOKEN:-}
      # The name by which other containers reach it.
      ESDUP_ALLOW_HOST: esdup
    ports:
      - "127.0.0.1:8000:8000"
    depends_on:
      elasticsearch:
        condition: service_healthy
    init: true
    stop_grace_period: 1m

volumes:
  data:
