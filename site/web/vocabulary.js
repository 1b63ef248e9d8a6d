// How people ask, beside how the manual says it.

export const FILLERS = new Set(
  `a about an and any anything are as at be by can could did do does for from get has have how i if in into is it its let make me
  my need of on or possible s should so some t that the their them there they this to use want was way we what when where which
  why will with would you your`.split(/\s+/),
);

/** Words that stand for each other. */
export const SYNONYMS = [
  "add connect register setup",
  "allow approve consent permission permit authorize",
  "block prevent forbid restrict deny blacklist",
  "chrome chromium brave edge",
  "cli command terminal shell",
  "config configuration configure settings option",
  "container docker podman",
  "cost tokens cheap",
  "delete remove uninstall erase",
  "directory folder location path",
  "error fail failure broken problem",
  "extension addon plugin",
  "fast speed benchmark performance slow",
  "headless invisible hidden",
  "iframe frame",
  "javascript js script evaluate",
  "login logged signin signed authentication",
  "model llm ai agent",
  "multiple several many two parallel concurrent simultaneously",
  "password secret credential",
  "persist keep remember stay lasting",
  "picture screenshot image capture",
  "privacy telemetry tracking analytics cloud",
  "safe safety secure security threat",
  "scrape extract collect",
  "site website domain",
  "stop halt kill abort pause",
  "timeout seconds",
  "update upgrade",
  "whole full entire",
  "2fa mfa otp factor",
];
