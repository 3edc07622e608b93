export interface Route {
  /** Method and path, such as `POST /reset/{n}`. */
  operation: Operation;
  method: string;
  path: string;
  /** A list ends in `[]`. `rules` stands for every `rules[direction][index][field]`. */
  required: readonly string[];
  optional: readonly string[];
  /** Requests allowed in `interval` seconds: an hour, or a day for orders. */
  limit: number;
  interval: number;
  mutating: boolean;
}

type Row = Pick<Route, "limit" | "interval" | "required" | "optional">;

function hourly(limit: number, required: string[] = [], optional: string[] = []): Row {
  return { limit, interval: 3600, required, optional };
}

function daily(limit: number, required: string[], optional: string[]): Row {
  return { limit, interval: 86_400, required, optional };
}

const WARNINGS = ["traffic_warnings", "traffic_hourly", "traffic_daily", "traffic_monthly"];
const TEMPLATE = ["filter_ipv6", "whitelist_hos", "is_default", "rules"];
const PRICE_FILTERS = ["min_price", "max_price", "min_price_setup", "max_price_setup", "location"];
const ORDER = ["authorized_key[]", "password", "dist", "lang", "comment", "addon[]", "test"];

const TABLE = {
  "GET /server": hourly(200),
  "GET /server/{n}": hourly(200),
  "POST /server/{n}": hourly(200, ["server_name"]),
  "GET /server/{n}/cancellation": hourly(200),
  "POST /server/{n}/cancellation": hourly(
    200,
    ["cancellation_date"],
    ["cancellation_reason", "reserve_location"],
  ),
  "DELETE /server/{n}/cancellation": hourly(200),

  "GET /ip": hourly(5000, [], ["server_ip"]),
  "GET /ip/{ip}": hourly(5000),
  "POST /ip/{ip}": hourly(5000, [], WARNINGS),
  "GET /ip/{ip}/mac": hourly(5000),
  "PUT /ip/{ip}/mac": hourly(10),
  "DELETE /ip/{ip}/mac": hourly(10),
  "GET /ip/{ip}/cancellation": hourly(200),
  "POST /ip/{ip}/cancellation": hourly(200, ["cancellation_date"]),
  "DELETE /ip/{ip}/cancellation": hourly(200),

  "GET /subnet": hourly(5000, [], ["server_ip"]),
  "GET /subnet/{net}": hourly(5000),
  "POST /subnet/{net}": hourly(5000, [], WARNINGS),
  "GET /subnet/{net}/mac": hourly(5000),
  "PUT /subnet/{net}/mac": hourly(10, ["mac"]),
  "DELETE /subnet/{net}/mac": hourly(10),
  "GET /subnet/{net}/cancellation": hourly(200),
  "POST /subnet/{net}/cancellation": hourly(200, ["cancellation_date"]),
  "DELETE /subnet/{net}/cancellation": hourly(200),

  "GET /reset": hourly(500),
  "GET /reset/{n}": hourly(500),
  "POST /reset/{n}": hourly(50, ["type"]),
  "GET /wol/{n}": hourly(500),
  "POST /wol/{n}": hourly(10),

  "GET /failover": hourly(100),
  "GET /failover/{ip}": hourly(100),
  "POST /failover/{ip}": hourly(50, ["active_server_ip"]),
  "DELETE /failover/{ip}": hourly(50),

  "GET /boot/{n}": hourly(500),
  "GET /boot/{n}/rescue": hourly(500),
  "POST /boot/{n}/rescue": hourly(500, ["os"], ["authorized_key[]", "keyboard"]),
  "DELETE /boot/{n}/rescue": hourly(500),
  "GET /boot/{n}/rescue/last": hourly(500),
  "GET /boot/{n}/linux": hourly(500),
  "POST /boot/{n}/linux": hourly(500, ["dist", "lang"], ["authorized_key[]"]),
  "DELETE /boot/{n}/linux": hourly(500),
  "GET /boot/{n}/linux/last": hourly(500),
  "GET /boot/{n}/vnc": hourly(500),
  "POST /boot/{n}/vnc": hourly(500, ["dist", "lang"]),
  "DELETE /boot/{n}/vnc": hourly(500),
  "GET /boot/{n}/windows": hourly(500),
  "POST /boot/{n}/windows": hourly(500, ["lang"], ["os"]),
  "DELETE /boot/{n}/windows": hourly(500),

  "GET /rdns": hourly(500, [], ["server_ip"]),
  "GET /rdns/{ip}": hourly(500),
  "PUT /rdns/{ip}": hourly(500, ["ptr"]),
  "POST /rdns/{ip}": hourly(500, ["ptr"]),
  "DELETE /rdns/{ip}": hourly(500),

  "GET /key": hourly(500),
  "POST /key": hourly(200, ["name", "data"]),
  "GET /key/{fingerprint}": hourly(500),
  "POST /key/{fingerprint}": hourly(200, ["name"]),
  "DELETE /key/{fingerprint}": hourly(200),

  "POST /traffic": hourly(200, ["type", "from", "to"], ["ip[]", "subnet[]", "single_values"]),

  "GET /firewall/{n}": hourly(500),
  "POST /firewall/{n}": hourly(500, ["status"], ["filter_ipv6", "whitelist_hos", "rules", "template_id"]),
  "DELETE /firewall/{n}": hourly(500),
  "GET /firewall/template": hourly(500),
  "POST /firewall/template": hourly(500, ["name"], TEMPLATE),
  "GET /firewall/template/{id}": hourly(500),
  "POST /firewall/template/{id}": hourly(500, ["name"], TEMPLATE),
  "DELETE /firewall/template/{id}": hourly(500),

  "GET /vswitch": hourly(500),
  "POST /vswitch": hourly(100, ["name", "vlan"]),
  "GET /vswitch/{id}": hourly(500),
  "POST /vswitch/{id}": hourly(100, ["name", "vlan"]),
  "DELETE /vswitch/{id}": hourly(100, ["cancellation_date"]),
  "POST /vswitch/{id}/server": hourly(100, ["server[]"]),
  "DELETE /vswitch/{id}/server": hourly(100, ["server[]"]),

  "GET /order/server/product": hourly(500, [], PRICE_FILTERS),
  "GET /order/server/product/{id}": hourly(500),
  "GET /order/server/transaction": hourly(500),
  "POST /order/server/transaction": daily(20, ["product_id"], [...ORDER, "location"]),
  "GET /order/server/transaction/{id}": hourly(500),
  "GET /order/server_market/product": hourly(500),
  "GET /order/server_market/product/{id}": hourly(500),
  "GET /order/server_market/transaction": hourly(500),
  "POST /order/server_market/transaction": daily(20, ["product_id"], ORDER),
  "GET /order/server_market/transaction/{id}": hourly(500),
  "GET /order/server_addon/{n}/product": hourly(500),
  "GET /order/server_addon/transaction": hourly(500),
  "POST /order/server_addon/transaction": daily(
    20,
    ["server_number", "product_id"],
    ["reason", "gateway", "test"],
  ),
  "GET /order/server_addon/transaction/{id}": hourly(500),
  "GET /order/currency": hourly(500),
};

export type Operation = keyof typeof TABLE;

export const ROUTES: readonly Route[] = (Object.keys(TABLE) as Operation[]).map((operation) => {
  const [method = "", path = ""] = operation.split(" ");
  const mutating = method !== "GET" && operation !== "POST /traffic";
  return { operation, method, path, mutating, ...TABLE[operation] };
});
