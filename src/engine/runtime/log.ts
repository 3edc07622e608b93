import type { Logger } from "pino";
import { LOG_LEVELS, type LogLevel } from "../../config/types.ts";
import type { JsonObject } from "../../core/result.ts";

/** JSON lines on standard error. Most processes never log, so the logger is loaded with the first line. */
export class Log {
  private logger: Promise<Logger> | undefined;

  constructor(private readonly level: LogLevel) {}

  /** `fields` must already be redacted. */
  async write(level: Exclude<LogLevel, "silent">, event: string, fields: JsonObject): Promise<void> {
    if (LOG_LEVELS.indexOf(level) > LOG_LEVELS.indexOf(this.level)) return;
    this.logger ??= import("pino").then(({ default: pino }) => pino({ level: this.level }, process.stderr));
    (await this.logger)[level](fields, event);
  }
}
