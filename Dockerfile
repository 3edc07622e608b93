ARG NODE_IMAGE=node:22.22.3-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
# Everything but the SQLite driver is in the bundle.
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM ${NODE_IMAGE}
# A Docker connection with an ssh:// url runs ssh, which the slim base lacks.
RUN command -v ssh || { apt-get update && apt-get install --yes --no-install-recommends openssh-client \
    && rm -rf /var/lib/apt/lists/*; }
WORKDIR /app
COPY --from=build /build/package.json /build/LICENSE ./
COPY --from=build /build/node_modules node_modules
# With THIRD-PARTY-NOTICES.txt, which the build writes.
COPY --from=build /build/dist dist
RUN ln -s /app/dist/stackhand.js /usr/local/bin/stackhand && install -d -o node -g node -m 700 /data

ENV NODE_ENV=production STACKHAND_HOST=0.0.0.0 STACKHAND_DATA_DIR=/data
# The base image's "node", by number so that an orchestrator can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=10s CMD ["stackhand", "healthcheck"]
ENTRYPOINT ["stackhand"]
CMD ["serve"]
