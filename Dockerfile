FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /werk ./cmd/werk

FROM debian:bookworm-slim
# bubblewrap is the sandbox of run_code; Python and Node are its languages.
# Tesseract recognises scans, and LibreOffice converts old formats, in the same sandbox.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates bubblewrap python3 nodejs tini \
        tesseract-ocr tesseract-ocr-deu libreoffice-writer-nogui libreoffice-calc-nogui libreoffice-impress-nogui \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 werk \
    && install -d -o werk /project
COPY --from=build /werk /usr/local/bin/werk
USER werk
WORKDIR /project
EXPOSE 8484
ENTRYPOINT ["tini", "--", "werk"]
CMD ["serve", "--addr", "0.0.0.0:8484"]
