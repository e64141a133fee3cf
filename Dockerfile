# For Compose. It holds nothing of the source, because Compose restarts Postgres and Redis whenever this image changes.
FROM node:24-slim AS keys
COPY docker/make-keys.js /app/make-keys.mjs
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o node -g node /keys
USER node
WORKDIR /keys
ENTRYPOINT ["node", "/app/make-keys.mjs"]

# Only what says which packages to install, so that a change of the source leaves both installs in the cache.
FROM node:24-slim AS manifests
WORKDIR /source
COPY . .
RUN mkdir /app && cp --parents .npmrc package.json package-lock.json apps/*/package.json packages/*/package.json /app

FROM node:24-slim AS dependencies
WORKDIR /app
COPY --from=manifests /app .
# Prisma's command line and TypeScript are optional peers of its client, so --omit=dev alone would keep them.
RUN npm ci --omit=dev --omit=optional --workspaces=false --ignore-scripts --no-audit --no-fund

FROM node:24-slim AS build
WORKDIR /app
COPY --from=manifests /app .
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The build would install again if the lock file, which a checkout may have touched, looked newer than the install.
RUN touch node_modules/.package-lock.json && npm run build

FROM node:24-slim
ENV NODE_ENV=production HOST=0.0.0.0
WORKDIR /app
COPY --from=dependencies /app/node_modules node_modules
COPY --from=build /app/package.json ./
COPY --from=build /app/prisma/migrations prisma/migrations
COPY --from=build /app/dist dist
COPY docker docker
# A new volume takes its owner from the folder that it is mounted on.
RUN chmod +x dist/hookline.js docker/* \
  && ln -s /app/dist/hookline.js /usr/local/bin/hookline \
  && ln -s /app/docker/admin-key.sh /usr/local/bin/admin-key \
  && install -d -o node -g node /keys
USER node
EXPOSE 8080
ENTRYPOINT ["hookline"]
CMD ["api"]
