import { type ContainerLabels, composeProjectLabels } from "../../../provider-api/container-labels.ts";

/** An app's compose project is `<name>_<store>`, so the same app has the same labels on every Hub. */
export function containerLabelsOf(appUrn: string): ContainerLabels {
  return composeProjectLabels(appUrn.replace(":", "_"));
}
