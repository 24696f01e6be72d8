import { archiveName, type Target } from "./targets.ts";

/** The build file of the container image. Its context is the folder with the archives. */
export function containerfile(targets: readonly Target[]): string {
  const stages = targets.filter(({ os }) => os === "linux").map((target) =>
    `FROM scratch AS unpacked-${target.cpu === "x64" ? "amd64" : "arm64"}\nADD ${archiveName(target)} /\n\n`
  );
  return `ARG BASE=docker.io/library/debian:trixie-slim
ARG TARGETARCH

${stages.join("")}FROM unpacked-\${TARGETARCH} AS unpacked

FROM \${BASE}
# With --local, the agent's commands run in here. Add your project's tools in an image of your own.
RUN apt-get update \\
 && apt-get install --yes --no-install-recommends ca-certificates git \\
 && rm -rf /var/lib/apt/lists/* \\
 && useradd --uid 10001 --user-group --home-dir /home/claw claw \\
 && install --directory --mode 1777 /home/claw /work
COPY --from=unpacked /claw-acp /usr/local/bin/
COPY --from=unpacked /LICENSE /NOTICES /usr/share/doc/claw-acp/
# Any user may write there, since one who mounts a project runs the image as its owner.
ENV HOME=/home/claw
USER 10001:10001
WORKDIR /work
ENTRYPOINT ["claw-acp"]
CMD ["--help"]
`;
}
