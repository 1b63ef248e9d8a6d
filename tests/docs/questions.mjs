// Model-written questions of a new user, each with the sections that answer it.

/** Written before the search was, and used to tune it. */
export const FIRST = [
  ["How do I install tabwire?", "start#install", "install", "install#from-source", "install#packages"],
  ["How do I add it to Cursor?", "clients", "clients#clients-that-setup-knows"],
  ["Can the agent use my logged-in Chrome?", "your-browser", "start#add-your-own-browser"],
  ["Does it work with Firefox?", "browsers", "browsers#firefox", "your-browser#firefox-and-zen"],
  ["How do I run the browser headless in CI?", "guides#run-without-a-window"],
  ["How can I stop an agent immediately?", "your-browser#stopping", "guides#watch-and-stop-agents"],
  ["Can the model see my passwords?", "safety#secrets"],
  ["What does the stale_ref error mean?", "troubleshooting#error-codes"],
  ["How do I take a screenshot of the whole page?", "tools#browser_screenshot", "examples#save-a-screenshot-or-a-pdf"],
  ["My agent runs in Docker, how does it connect?", "http#wsl-ssh-and-containers"],
  ["Where is the config file?", "commands#folders", "commands#settings"],
  ["How do I keep cookies between sessions?", "guides#stay-signed-in-between-runs", "profiles#saved-sign-ins"],
  ["How do I prevent the agent from visiting certain websites?", "guides#allow-or-block-sites", "safety#domain-lists"],
  ["I use Playwright MCP, what is different?", "migrating", "migrating#habits-to-drop", "migrating#equivalent-tools"],
  ["How do I upload a file?", "examples#upload-a-file", "tools#browser_upload"],
  ["The extension shows a question mark", "troubleshooting#the-extension-does-not-connect", "your-browser#what-you-see"],
  ["How do I remove tabwire from my computer?", "install#uninstalling"],
  ["Does it send any data to the cloud?", "safety", "safety#what-it-does-not-cover"],
  ["How do I see console errors and failed network requests?", "devtools", "tools#devtools_console", "tools#devtools_network", "guides#debug-a-web-app"],
  ["Can two agents share one browser at the same time?", "your-browser#several-agents", "concepts#one-daemon-many-agents"],
];
