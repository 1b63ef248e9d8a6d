// How people ask, beside how the manual says it.

export const FILLERS = new Set(
  `a about an and any anything are as at be by can could did do does for from get has have how i if in into is it its let make me
  my need of on or possible s should so some t tabwire that the their them there they this to use want was way we what when where which
  why will with would you your also actually already am best else just like mean now other please really some something still tell
  through try via wants`.split(/\s+/),
);

/** @type {[RegExp, string][]} Phrases that mean something else than their words. */
export const PHRASES = [
  [/\b(log|logs|logged|sign|signs|signed)[ -]ins?\b/gi, "login"],
  [/\bset( \w+)?[ -]up\b/gi, "setup$1"],
  [/\btime[sd]?[ -]out\b/gi, "timeout"],
  [/\b(turn|switch)(ed)?( \w+)? off\b/gi, "disable$3"],
  [/\bWindows\b/g, "win32"],
];

/** Pages for specialists, which seldom answer a question that another page also fits. */
export const SPECIAL_PAGES = ["architecture", "changelog", "library", "page-protocol", "protocol", "site"];

/** Words that stand for each other. */
export const SYNONYMS = [
  "add connect register setup",
  "allow approve consent permission permit authorize",
  "block prevent forbid restrict deny blacklist",
  "chrome chromium brave edge",
  "boot startup autostart reboot service",
  "cli command terminal shell bash",
  "config configuration configure settings",
  "container docker podman",
  "cost tokens cheap",
  "delete remove uninstall erase",
  "directory folder location path",
  "dropdown select combobox",
  "error fail failure broken problem",
  "popup dialog alert modal",
  "extension addon plugin",
  "fast speed benchmark performance slow",
  "find found",
  "headless invisible hidden",
  "iframe frame",
  "javascript js script evaluate",
  "limit maximum most",
  "login signin authentication account",
  "mac macos macbook",
  "mobile phone device",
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
  "truncated cut",
  "update upgrade",
  "whole full entire",
  "2fa mfa otp factor",
];
