import type { SecretFieldRule } from "../../redact/redactor.ts";

/** Config files and scripts, which may contain credentials among much that is not secret. */
export const DOCUMENT_FIELD =
  /^(dockerfile|docker_compose(_raw)?|custom_labels|init_scripts|(cloud_init_)?script|\w+_conf|(\w+_)?configuration|configuration_(snapshot|diff)|logdrain_custom_config(_parser)?)$/;

export const CREDENTIAL_FIELD =
  /(^|_)(password|passphrase|secret|token|(api|license|private|user)_key|webhook_url|db_url)$|^manual_webhook_secret_/;

/** Fields that are shown, but that someone may have pasted a secret into. */
export const FREE_TEXT_FIELD =
  /_command$|^(custom_docker_run_options|health_check_response_text|description)$/;

/** Fields other than documents that a shell runs or a container reads as a file. */
export const SCRIPT_FIELD = /_command$|^(custom_docker_run_options|postgres_initdb_args|content)$/;

const CONTACT_FIELD =
  /^(sentinel_custom_url|telegram_(chat|\w+_thread)_id|smtp_(username|host|recipients|from_address|from_name))$/;

/** Versions before 4.2 hide secrets inconsistently, so these fields are masked wherever they appear. */
export const isSecretField: SecretFieldRule = (path, owner) => {
  const name = String(path.at(-1));
  switch (name) {
    case "value":
    case "real_value":
      return "key" in owner;
    case "key":
      // A variable's key is its name; an S3 storage's is a credential.
      return "bucket" in owner || "secret" in owner;
    case "content":
      return "mount_path" in owner || "fs_path" in owner;
    case "logs":
      return "deployment_uuid" in owner;
    default:
      return CREDENTIAL_FIELD.test(name) || DOCUMENT_FIELD.test(name) || CONTACT_FIELD.test(name);
  }
};
