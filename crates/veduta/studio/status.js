// A run's status, in words that claim no more than the checkers found.

import { h } from "./dom.js";
import { t } from "./language.js";

const words = () => ({
  queued: t("Queued"),
  running: t("Working"),
  reconnecting: t("Reconnecting"),
  stopping: t("Stopping after this step"),
  review: t("Awaiting approval"),
  unfinished: t("Stopped"),
  passed: t("All checks pass"),
  unchecked: t("Not fully checked"),
  partial: t("Needs a look"),
  failed: t("No picture"),
});

export function statusOf({ status, stopped }) {
  if (!stopped || status === "queued" || status === "running") return status;
  return stopped === "review" ? "review" : "unfinished";
}

export const hasPicture = ({ status }) => ["passed", "unchecked", "partial"].includes(status);

export const statusBadge = (status) => h("span.status", { "data-status": status }, words()[status] ?? status);
