FROM golang:1.26.11 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# .git comes along, since the version is taken from it.
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /ice ./cmd/ice

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /ice /usr/local/bin/ice
ENV ICE_GRPC_LISTEN=:7420 ICE_HTTP_LISTEN=:7421
EXPOSE 7420 7421
ENTRYPOINT ["ice"]
CMD ["serve"]
