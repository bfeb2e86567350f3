import { onReplicas } from "./replicas.js";

export const LEGACY = "2025-11-25";
export const MODERN = "2026-07-28";

export const eras = ["legacy", "modern"];

/** Each way for a client to connect. Spread one into `box.client` or `box.raw`. */
export const pairings = (onReplicas ? ["http"] : ["stdio", "http"]).flatMap((transport) =>
  eras.map((era) => ({ transport, era, label: `${era} client over ${transport}` })),
);
