import { copyFileSync, mkdirSync } from "node:fs";
import { onTestFinished } from "vitest";
import { LAB_DIR } from "../addresses.ts";
import { run, startServer, writeConfig } from "../programs.ts";

const DIR = `${LAB_DIR}/tls-engine`;
const URL = "tcp://127.0.0.1:2376";
const BRIDGE = "tls0";

/** Makes a folder with `ca.pem`, `cert.pem` and `key.pem`. Unless `isSigned`, the certificate signs itself. */
async function createCertificates(name, isSigned) {
  const folder = `${DIR}/${name}`;
  mkdirSync(folder, { recursive: true });
  await run("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"],
    ...["-subj", `/CN=${name}`, "-addext", "subjectAltName=IP:127.0.0.1"],
    ...(isSigned ? ["-CA", `${DIR}/ca/cert.pem`, "-CAkey", `${DIR}/ca/key.pem`] : []),
    ...["-keyout", `${folder}/key.pem`, "-out", `${folder}/cert.pem`],
  ]);
  copyFileSync(`${DIR}/ca/cert.pem`, `${folder}/ca.pem`);
  return folder;
}

/** A second, empty engine that demands a client certificate, for the length of one test. */
export async function startTlsEngine() {
  await createCertificates("ca", false);
  const server = await createCertificates("server", true);
  const certPath = await createCertificates("client", true);
  const unsignedCertPath = await createCertificates("stranger", false);

  // Without a bridge of its own, this engine would take or delete that of the first.
  await run("ip", ["link", "add", BRIDGE, "type", "bridge"]);
  onTestFinished(() => run("ip", ["link", "delete", BRIDGE]));
  await run("ip", ["address", "add", "10.254.0.1/24", "dev", BRIDGE]);
  const config = writeConfig(`${DIR}/daemon.json`, {
    hosts: [URL],
    tlsverify: true,
    tlscacert: `${server}/ca.pem`,
    tlscert: `${server}/cert.pem`,
    tlskey: `${server}/key.pem`,
    bridge: BRIDGE,
    iptables: false,
    "storage-driver": "vfs",
    "data-root": `${DIR}/data`,
    "exec-root": `${DIR}/exec`,
    pidfile: `${DIR}/pid`,
    containerd: "/var/run/docker/containerd/containerd.sock",
    "containerd-namespace": "tls",
    "containerd-plugins-namespace": "tls-plugins",
  });
  const env = { ...process.env, DOCKER_HOST: URL, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: certPath };
  const { stop } = await startServer("tls-engine", ["dockerd", "--config-file", config], {
    ready: () => run("docker", ["version"], { env }),
  });
  onTestFinished(stop);
  return { url: URL, certPath, unsignedCertPath };
}
