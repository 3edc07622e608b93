/** Every other code is a 422. */
const STATUS: Record<string, number> = {
  json_error: 400,
  unauthorized: 401,
  token_readonly: 401,
  forbidden: 403,
  resource_limit_exceeded: 403,
  not_found: 404,
  firewall_resource_not_found: 404,
  method_not_allowed: 405,
  uniqueness_error: 409,
  deprecated_api_endpoint: 410,
  resource_unavailable: 412,
  primary_ip_version_mismatch: 412,
  source_port_already_used: 412,
  locked: 423,
  protected: 423,
  rate_limit_exceeded: 429,
};

export class ApiError extends Error {
  readonly code: string;
  readonly status: number;
  readonly details: object | null;

  constructor(code: string, message: string, details: object | null = null) {
    super(message);
    this.code = code;
    this.status = STATUS[code] ?? 422;
    this.details = details;
  }
}

export function invalid(name: string, message: string): ApiError {
  const details = { fields: [{ name, messages: [message] }] };
  return new ApiError("invalid_input", `invalid input in field '${name}'`, details);
}

export function duplicate(name: string): ApiError {
  return new ApiError("uniqueness_error", `${name} is already used`, { fields: [{ name }] });
}

export function overQuota(name: string): ApiError {
  return new ApiError("resource_limit_exceeded", `${name} reached`, { limits: [{ name }] });
}

export function gone(): ApiError {
  const announcement = "https://docs.example.com/changelog";
  return new ApiError("deprecated_api_endpoint", "this endpoint was removed", { announcement });
}

export function found<T>(row: T | undefined, noun: string): T {
  if (row === undefined) throw new ApiError("not_found", `${noun} not found`);
  return row;
}

export function byId<T extends { id: number }>(rows: T[], id: number, noun: string): T {
  return found(
    rows.find((row) => row.id === id),
    noun,
  );
}
