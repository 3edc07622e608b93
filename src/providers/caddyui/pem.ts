import { createPrivateKey, X509Certificate } from "node:crypto";

export interface Leaf {
  domains: string[];
  issuer: string;
  expiresAt: Date;
  fingerprint: string;
}

function parse(pem: string): X509Certificate | undefined {
  try {
    return new X509Certificate(pem);
  } catch {
    return undefined;
  }
}

/** Parses the first certificate of a chain. CaddyUI itself does not parse certificates. */
export function readLeaf(pem: string): Leaf | undefined {
  const certificate = parse(pem);
  if (!certificate) return undefined;
  const names = certificate.subjectAltName?.split(", ") ?? [];
  return {
    domains: names.flatMap((name) => /^DNS:([\w*.-]+)$/.exec(name)?.[1]?.toLowerCase() ?? []),
    issuer: certificate.issuer?.replaceAll("\n", ", ") ?? "",
    expiresAt: new Date(certificate.validTo),
    fingerprint: certificate.fingerprint256,
  };
}

export function isMatchingKey(certificatePem: string, keyPem: string): boolean {
  try {
    return parse(certificatePem)?.checkPrivateKey(createPrivateKey(keyPem)) ?? false;
  } catch {
    return false;
  }
}
