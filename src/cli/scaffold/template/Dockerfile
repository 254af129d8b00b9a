FROM node:24-slim
WORKDIR /app
COPY package*.json ./
COPY vendor vendor
RUN npm install --omit=dev --ignore-scripts && npm cache clean --force
COPY src src
# A number, so that Kubernetes can check runAsNonRoot.
USER 1000
ENTRYPOINT ["node_modules/.bin/evenkeel"]
CMD ["run", "src/controller.ts", "--host", "::"]
