# Build from the project's root:  docker build -f deploy/Dockerfile -t dejabug .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/dejabug ./cmd/dejabug
RUN mkdir /out/state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/dejabug /usr/local/bin/dejabug
# OpenShift picks a user id of its own, always in group 0.
COPY --from=build --chown=65532:0 --chmod=770 /out/state /var/lib/dejabug
# A number, so that the kubelet can tell that it is not root.
USER 65532:0
WORKDIR /var/lib/dejabug
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/dejabug"]
CMD ["serve", "--config", "/etc/dejabug/dejabug.yaml"]
