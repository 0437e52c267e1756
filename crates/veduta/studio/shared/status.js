// A run's status, in words that claim no more than the checkers found.

import { t } from "../wording/language.js";
import { h } from "./dom.js";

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

/** @param {Pick<Api["Listed"], "status" | "stopped">} run */
export function statusOf({ status, stopped }) {
  if (!stopped || status === "queued" || status === "running") return status;
  return stopped === "review" ? "review" : "unfinished";
}

/** @param {Api["Listed"]} run */
export const hasPicture = ({ status }) => ["passed", "unchecked", "partial"].includes(status);

/** @param {string} status */
export const statusBadge = (status) => h("span.status", { "data-status": status }, words()[status] ?? status);
