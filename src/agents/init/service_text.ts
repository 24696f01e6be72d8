/** What makes systemd or launchd keep `agents serve` running for one user. No I/O. */
import { join } from "node:path/posix";
import { Failure } from "../../common/errors.ts";

export interface ServiceSettings {
  name: string;
  argv: string[];
  /** Other programs can read these, so none may be a secret. */
  environment: Record<string, string>;
  home: string;
  configHome: string;
  stateFolder: string;
  uid: number;
}

export interface Service {
  path: string;
  text: string;
  /** They start it, now and at each login. */
  commands: string[][];
  advice: string;
}

export function systemdService({ name, argv, environment, configHome }: ServiceSettings): Service {
  const quoted = (word: string) => `"${printable(word).replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
  const [program = "", ...args] = argv.map(quoted);
  const lines = [
    "[Unit]",
    "Description=Coding agents for OpenClaw's chats",
    "",
    "[Service]",
    // Variables are expanded in the arguments only.
    `ExecStart=${[program, ...args.map((word) => word.replaceAll("$", "$$$$"))].join(" ")}`,
    ...Object.entries(environment).map((entry) => `Environment=${quoted(entry.join("="))}`),
    "Restart=on-failure",
    "RestartSec=5",
    "RestartPreventExitStatus=2",
    "KillMode=mixed",
    "",
    "[Install]",
    "WantedBy=default.target",
  ];
  return {
    path: join(configHome, "systemd", "user", `${name}.service`),
    text: `${lines.join("\n")}\n`,
    commands: [["systemctl", "--user", "daemon-reload"], ["systemctl", "--user", "enable", "--now", name]],
    advice: `Its log: journalctl --user -u ${name}\nTo keep it running after you log out: loginctl enable-linger`,
  };
}

export function launchdService({ name, argv, environment, home, stateFolder, uid }: ServiceSettings): Service {
  const escaped = (text: string) => printable(text).replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const string = (text: string) => `<string>${escaped(text)}</string>`;
  const [path, log] = [join(home, "Library", "LaunchAgents", `${name}.plist`), join(stateFolder, "agents.log")];
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<plist version="1.0">',
    "<dict>",
    `  <key>Label</key>${string(name)}`,
    "  <key>ProgramArguments</key>",
    "  <array>",
    ...argv.map((word) => `    ${string(word)}`),
    "  </array>",
    "  <key>EnvironmentVariables</key>",
    "  <dict>",
    ...Object.entries(environment).map(([key, value]) => `    <key>${key}</key>${string(value)}`),
    "  </dict>",
    "  <key>RunAtLoad</key><true/>",
    "  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>",
    `  <key>StandardErrorPath</key>${string(log)}`,
    "</dict>",
    "</plist>",
  ];
  return {
    path,
    text: `${lines.join("\n")}\n`,
    commands: [["launchctl", "bootstrap", `gui/${uid}`, path]],
    advice: `Its log: ${log}`,
  };
}

function printable(text: string): string {
  if (!/\p{Cc}/u.test(text)) return text;
  throw new Failure("usage", "A path has a control character, which a service cannot hold.", "Rename it.");
}
