FROM node:24.11.1-bookworm-slim AS build
ENV SCARF_ANALYTICS=false
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json tsconfig.build.json ./
COPY apps apps
COPY libs libs
COPY scripts scripts
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24.11.1-bookworm-slim
ENV NODE_ENV=production ANABRANCH_HOST=0.0.0.0 ANABRANCH_DATA=/data
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/apps/cli/src/main.js /usr/local/bin/anabranch && install -d -o node -m 700 /data
USER node
VOLUME /data
EXPOSE 7433
HEALTHCHECK --interval=5s --timeout=10s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:7433/ready').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["anabranch"]
CMD ["serve"]
