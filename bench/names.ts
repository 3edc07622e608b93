const PRODUCTS = "shop billing search accounts newsletter support inventory reports media status".split(" ");
const PARTS = ["web", "api", "admin", "worker", "staging"];

export const FIFTY_NAMES = PRODUCTS.flatMap((product) => PARTS.map((part) => `${product}-${part}`));
