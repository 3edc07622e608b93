/** Self-signed for wiki.example.com, valid until 2099. Its real key was thrown away. */
export const SAMPLE_CERT_PEM = `-----BEGIN CERTIFICATE-----
MIIBZTCCAQugAwIBAgIBATAKBggqhkjOPQQDAjAbMRkwFwYDVQQDDBB3aWtpLmV4
YW1wbGUuY29tMCAXDTI1MDEwMTAwMDAwMFoYDzIwOTkwMTAxMDAwMDAwWjAbMRkw
FwYDVQQDDBB3aWtpLmV4YW1wbGUuY29tMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcD
QgAEZY6eulBcKn/8nXTWCYgtTeRS7ngBEWnJ81OUg9RV9AN2LkPpOR3V2u3aTvpL
g9apDdQsd7i820nRDIl/E6t7KqM+MDwwGwYDVR0RBBQwEoIQd2lraS5leGFtcGxl
LmNvbTAdBgNVHQ4EFgQUUtZwW6S7B1XuNb+3fVVsD48sDF4wCgYIKoZIzj0EAwID
SAAwRQIhAMqbvf2/ySdzPnOHNUd8X4jL3BsJNRjLt3itXyk6pOpAAiBpw9xUWSkK
5alJyZOGgTmr4x5tpr1b6juHARNTgqi3rg==
-----END CERTIFICATE-----
`;

const armour = (edge: string) => `-----${edge} PRIVATE KEY-----`;

/** Has the outline of a key, so that a leak shows, and opens nothing. */
export const FAKE_KEY_PEM = `${armour("BEGIN")}\n${"FAKEKEY0".repeat(8)}\n${armour("END")}\n`;
