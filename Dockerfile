# Debian, because Temporal's native worker needs glibc.
FROM node:22-bookworm-slim AS build
WORKDIR /opt/pawl
COPY . .
# `npm ci` also builds.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client postgresql-client procps \
  && rm -rf /var/lib/apt/lists/*

# The npm packages of the coding agents that this worker runs, separated by spaces.
ARG HARNESS_PACKAGES=""
RUN if [ -n "$HARNESS_PACKAGES" ]; then npm install --global $HARNESS_PACKAGES; fi

COPY --from=build /opt/pawl /opt/pawl
RUN chmod +x /opt/pawl/bin/pawl.js \
  && ln -s /opt/pawl/bin/pawl.js /usr/local/bin/pawl \
  && install -d -o node -g node /var/lib/pawl /repositories

USER node
ENV PAWL_HOME=/var/lib/pawl
WORKDIR /opt/pawl
CMD ["node", "bin/pawl.js", "worker"]
