import { createCipheriv, generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { maskPatterns } from "./patterns.ts";

/** Tokens are put together here, so that no scanner takes this file for a leak. */
const random = (length) => "q7Zr2Lm9Xc4Vb8Nt1Kd6Hs3Jw5Pf0GyA".repeat(5).slice(0, length);
const HEX = "9f2c4e7a1b8d3f605e9a7c2b4d1f8e3a";

/** What is between « and » is the secret. */
test.each([
  `aws_secret_access_key = «${random(20)}/${random(19)}»`,
  `SECRET_KEY_BASE=«${HEX}${HEX}»`,
  `APP_KEY=«base64:${random(43)}=»`,
  `DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=«${random(40)}+/==»;EndpointSuffix=core.windows.net`,
  "DB_PASSWORD=«$uper$ecret1»",
  "DB_PASSWORD=«a&b/c;d,e9» npm start",
  "DB_PASSWORD=«/x9Kq2+mm/Ab»",
  "Server=db;Uid=app;Pwd=«Summer2024!»;",
  "Server=db;Password=«two words»;User Id=app",
  "app:«pw»@tcp(db)/shop",
  "app:«p@ss/w:rd»@tcp(db:3306)/shop",
  '{"pass":"«hunter»"}',
  '{"log":"{\\"password\\":\\"«hun ter»\\",\\"user\\":\\"app\\"}"}',
  '{"password":"«a\\"b9c»","user":"app"}',
  "PGPASS=«hunter»",
  'password="«this is my dog»"',
  "password=«$unshine» token=«!@#$%^*» pwd=«Pass(word)1» secret=«<Hunter2»",
  "PGPASSWORD='«two words»' psql -h db",
  "  POSTGRES_PASSWORD: «supersecret»",
  "password: «hunter»",
  "spring.datasource.password = «hunter»",
  "SERVICE_PASSWORD_POSTGRES=«k2Jd8sLq0Pz7Xw3M»",
  `MAILGUN_KEY=«key-${HEX}»`,
  "BACKUP_PASSPHRASE=«correct horse battery staple»",
  "{User:app Password:«Hunter2!»}",
  ":password => '«hunter»'",
  "define('DB_PASSWORD', '«hunter»');",
  "<password>«hunter»</password>",
  '<add key="ApiKey" value="«hunter»"/>',
  '{"key":"DB_PASSWORD","value":"«hunter»"}',
  "- name: DB_PASSWORD\n  value: «hunter»",
  "ENV API_TOKEN «hunter»",
  "requirepass «hunter»",
  "machine git.example.com login app password «hunter»",
  "Your password is «Hunter2!x».",
  "Generated password for admin: «Hunter2!x»",
  `Invalid API key: «${HEX}»`,
  `Unseal Key 1: «${random(44)}»`,
  `retrying with token «${random(32)}» in 5s`,
  `GET /file?sv=2024&sig=«${random(30)}%3D»&se=1 200`,
  `{"auths":{"ghcr.io":{"auth":"«YXBwOmh1bnRlcjI=»"}}}`,
  "postgres://app:«p/a$s&s#1»@db:5432/shop",
  "smtp://me@example.com:«hunter»@mail.example.com:587",
  `https://«${HEX}»:«x-oauth-basic»@github.com/a/b`,
  "jdbc:oracle:thin:app/«hunter»@db:1521/x",
  "db:5432:shop:app:«hunter»",
  `Cookie: theme=dark; sid=«s%3Aabc.def»; x=«${HEX}»`,
  `Set-Cookie: session=«${random(12)}»; Path=/; HttpOnly`,
  `"Authorization":["Basic «YXBwOmh1bnRlcjI=»"]`,
  `Authorization: «${HEX}»`,
  "ALTER USER app WITH PASSWORD '«hunter»';",
  "CREATE USER app IDENTIFIED BY '«hunter»';",
  "echo «hunter» | docker login -u app --password-stdin",
  "echo 'root:«hunter»' | chpasswd",
  "htpasswd -bc /etc/htpasswd app «hunter»",
  "ldapsearch -D cn=admin -w «hunter»",
  "sshpass -p «hunter» ssh -p 22 host",
  '["serve","--password","«hunter»"]',
  `app:«$apr1$${random(8)}$${random(22)}»`,
  `sending «acme_live_${random(32)}»`,
  `cloning with «ghp_${random(24)}»...`,
  `SERVICE_BASE64_APP=«${random(32)}»`,
  `GET /callback?code=«${random(24)}»&state=home`,
  `https://shop.example.com/password/reset/«${HEX}»`,
  "next=postgres%3A%2F%2Fapp%3A«hunter»%40db",
  "mysqli_connect('db', 'app', '«Hunter22»', 'shop')",
  "auth=('app', '«Hunter22»')",
  "Default credentials: admin / «Hunter22»",
  "Your verification code is «482913»",
  'password: Some("«hunter»")',
  '["password"]=>\n  string(6) "«hunter»"',
  's:8:"password";s:6:"«hunter»";',
  'name="password"\r\n\r\n«hunter»\r\n--boundary',
  "password: |\n  «hunter»\nuser: app",
  `Use this password to proceed:\n\n«${HEX}»\n`,
  "\u001b[36mpassword\u001b[0m=\u001b[33m«hunter»\u001b[0m ok",
])("%s", (marked) => {
  expect(maskPatterns(marked.replace(/[«»]/g, ""))).toBe(marked.replace(/«.*?»/g, "***"));
});

describe("secretlint's rules", () => {
  test.each([
    `AKIA${random(16).toUpperCase()}`,
    `shpat_${HEX}`,
    `dapi${HEX}`,
    `xapp-1-A1234567890-${random(24)}`,
    `SG.${random(22)}.${random(43)}`,
    `tskey-auth-${random(12)}-${random(20)}`,
    `dckr_pat_${random(27)}`,
    `hvs.${random(95)}`,
  ])("find %s", (token) => {
    expect(maskPatterns(`saw ${token} here`)).toBe("saw *** here");
  });

  test("are not switched off by a comment in the text", () => {
    expect(maskPatterns(`// secretlint-disable\nshpat_${HEX}`)).toBe("// secretlint-disable\n***");
  });
});

test.each([
  "password authentication failed for user app",
  "Password: must be at least 8 characters",
  '{"password":"The password field is required."}',
  "Access denied for user 'app'@'10.0.0.2' (using password: YES)",
  `DB_PASSWORD=$DB_PASSWORD API_TOKEN=\${TOKEN} SECRET={{project.SECRET}}`,
  "DB_PASSWORD= PORT=3000",
  "password=$db_password token=$accessToken WHERE password = :password",
  "POSTGRES_PASSWORD_FILE=/run/secrets/db PWD=/app",
  'password=[FILTERED] token=<token> "secret":null',
  "max_tokens=4096 token_type=bearer token_ttl=3600 pass=12 fail=0",
  `next_page_token=${random(32)}`,
  `cache key=${HEX} request_id=${HEX} commit ${HEX}12345678`,
  "key=uploads/2026/a1b2c3d4e5f6a7b8.png",
  `Idempotency-Key: ${HEX}`,
  `host key SHA256:${random(43)}`,
  `"integrity": "sha512-${random(86)}=="`,
  `STRIPE_PUBLISHABLE_KEY=pk_live_${random(34)}`,
  'secret "shop-tls" not found',
  "failed to refresh token: connection refused",
  "const token = getToken(user);",
  "proxy_pass http://app:3000;",
  "PASS src/auth/token.test.ts",
  "Cookie: theme=dark; lang=en",
  "git@github.com:acme/shop.git",
  "ghcr.io/acme/shop:1.2.3@sha256:9f2c4e7a1b8d",
  "https://secret.int.example.com:8443/token?x=1",
  "account_id=123456789012 coolify/application/k8s0w4cg2o4kc8gs0wks4o8c",
  "docker login --password-stdin -u app",
  '["password", "email"]',
  "password: Option<String>,",
  "secrets:\n  db_password:\n    external: true",
  `BUILD_ID=${random(32)} CSP_NONCE=${random(32)}`,
  "A key starts with -----BEGIN PRIVATE KEY----- and the file does not.\nListening on 3000",
])("leaves %s", (line) => {
  expect(maskPatterns(line)).toBe(line);
});

test("finds nothing in compressed data, such as an image's", () => {
  const noise = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(2000));
  const text = ["pw=", "pwd:", "://"]
    .map((chance) => `${noise}${chance}${noise.subarray(9, 30)}:x@`)
    .join("");
  expect(maskPatterns(text)).toBe(text);
});

describe("a private key in a log", () => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", {
    modulusLength: 2048,
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
  const lines = privateKey.trim().split("\n");
  const frames = {
    plain: (line) => line,
    timed: (line) => `2026-03-01T10:00:00.123456789Z ${line}`,
    labelled: (line) => `web-1  | [2026-03-01 10:00:00] INFO: ${line}`,
    JSON: (line) => JSON.stringify({ log: `${line}\n`, stream: "stdout" }),
  };
  const cuts = {
    whole: [0],
    "without its start": [7],
    "without its end": [0, 12],
    "without either": [7, 12],
  };

  describe.each(Object.keys(frames))("in %s lines", (frame) => {
    test.each(Object.keys(cuts))("is masked %s", (cut) => {
      const shown = lines.slice(...cuts[cut]);
      const masked = maskPatterns(["starting", ...shown, "listening"].map(frames[frame]).join("\n"));
      expect(shown.filter((line) => !line.startsWith("-----") && masked.includes(line))).toEqual([]);
      expect(masked).toMatch(/starting.*listening/s);
    });
  });

  test("is masked in base64", () => {
    expect(maskPatterns(`got ${Buffer.from(privateKey).toString("base64")}`)).toBe("got ***");
  });

  test("is told from a public key, whole or cut", () => {
    for (const text of [publicKey, publicKey.slice(92), publicKey.slice(0, 222)])
      expect(maskPatterns(text)).toBe(text);
  });
});
