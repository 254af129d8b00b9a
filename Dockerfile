FROM registry.k8s.io/kustomize/kustomize:v5.8.1 AS kustomize

FROM docker.io/library/node:24-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY LICENSE tsconfig.json ./
COPY scripts scripts
COPY src src
# A chart holds the alerts.
COPY deploy/monitoring deploy/monitoring
RUN node scripts/build.mjs --no-types
# The image holds what the package holds, so that package.json alone lists the files.
RUN npm pack --ignore-scripts --loglevel=error && tar -xzf evenkeel-*.tgz
RUN npm prune --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund

FROM docker.io/library/node:24-slim
WORKDIR /app
COPY --from=kustomize /app/kustomize /usr/local/bin/kustomize
COPY --from=build /src/node_modules node_modules
COPY --from=build /src/package .
# A number, so that Kubernetes can check runAsNonRoot.
USER 1000:1000
EXPOSE 8080 9443 10250
ENTRYPOINT ["node", "/app/dist/evenkeel.js"]
CMD ["--help"]
