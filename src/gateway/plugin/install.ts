/**
 * Puts the plugin into a gateway, and takes it out. From 2026.9 on the gateway does that itself, from a folder on its
 * host or from npm, and records its one copy, so that either kind replaces the other. An earlier one only reads the
 * folder under `extensions`. Each step is safe to repeat.
 * @module
 */
import { basename, join } from "node:path";
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { maybeBoolean } from "../../common/lenient.ts";
import { pause } from "../../common/waiting.ts";
import { type PluginBundle, pluginFiles } from "../../plugin/manifest.ts";
import { FORGET, PLUGIN_ID, type Status } from "../../plugin/protocol.ts";
import { type ConfigSnapshot, patchConfig, readConfig } from "../configuration.ts";
import { dialectOf, hasScope, releasesWith } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { type GatewayRpcError, isRetryable, isUnknownMethod } from "../link/frames.ts";
import { isFinalRefusal } from "../link/refusals.ts";
import { exists, folderAsSeen, probeAsSeen, remove, type Site, writeFolder } from "./install_folder.ts";
import {
  BY_SCRIPT,
  IF_HERE,
  isByPolicy,
  packageRefused,
  packageRequest,
  SPEC,
  stoppedByPolicy,
} from "./install_package.ts";
import {
  changeToHoldList,
  changeToInstall,
  changeToReleaseList,
  changeToUninstall,
  type SettingsChange,
} from "./install_settings.ts";
import { INSTALL, readStatus } from "./status.ts";

/** A gateway lets its runs go on for up to five minutes before it restarts. */
export const RESTART_MS = 420_000;
export const RELOAD_MS = 30_000;
const ASK_AGAIN_MS = 500;

export const RESTARTING = "This gateway changes its plugins only as it starts. It restarts once its runs have ended.";
export const SEE_WHY = `On its host, see "openclaw plugins inspect ${PLUGIN_ID}" and "openclaw logs".`;

const applied = z.object({ restartRequired: maybeBoolean });

const runs = ({ build }: PluginBundle) => (found?: Status) => found?.build === build && found.hooks.prompt;

export class Installer {
  constructor(private readonly gateway: Gateway, private readonly say: (news: string) => void) {}

  /** Returns once the gateway runs this very build, with where it took that from. Undefined if it did so already. */
  async install(bundle: PluginBundle, site: Site): Promise<string | undefined> {
    await this.#checkRelease();
    await this.#checkScope(BY_SCRIPT);
    const seen = await probeAsSeen(this.gateway, site);
    if (await this.#shows(runs(bundle)) && (!seen || await exists(site.folder))) return undefined;
    await this.#put(bundle, () => seen ? this.#placeFolder(bundle, site, seen) : this.#placePackage(bundle));
    return seen ? site.folder : SPEC;
  }

  /**
   * The same for a program that may write only in `directory`: the gateway copies the plugin from there. It does so
   * from 2026.9 on, for a client on its own host.
   */
  async handOver(bundle: PluginBundle, directory: string): Promise<boolean> {
    if (await this.#shows(runs(bundle))) return false;
    await this.#checkRelease();
    await this.#checkScope(INSTALL);
    // A gateway behind a tunnel takes us for local, and must find nothing of that name on its own disk.
    const path = join(directory, `plugin-${crypto.randomUUID()}`);
    await this.#put(bundle, async () => {
      const refusal = await this.#offerFolder(bundle, path, path);
      if (refusal) throw new Failure("invalid", `The plugin cannot be installed from here. ${refusal.reason}`, INSTALL);
    });
    return true;
  }

  /** False if there was nothing to take out. */
  async uninstall(site: Site): Promise<boolean> {
    const otherWay = `On its host, run "openclaw plugins disable ${PLUGIN_ID}".`;
    await this.#checkScope(otherWay);
    const isHere = await probeAsSeen(this.gateway, site) !== undefined;
    const wasConfigured = changeToUninstall((await readConfig(this.gateway)).config).plugins !== undefined;
    await this.#configure(changeToHoldList);
    // Once it is gone, nothing can delete its files from afar.
    const hasForgotten = !await this.#refusalOf(FORGET, {});
    const refusal = await this.#refusalOf("plugins.uninstall", { pluginId: PLUGIN_ID });
    if (refusal && !isHere && !/^Plugin not found/.test(refusal.error.message)) {
      await this.#configure(changeToReleaseList);
      if (hasForgotten) this.say("The chat messages that the plugin had stored are deleted.");
      const reason = `The plugin cannot be removed from here. ${refusal.reason}`;
      throw new Failure("invalid", reason, `${otherWay} ${IF_HERE}`);
    }
    await this.#configure(changeToUninstall);
    const hadFolder = isHere && await remove(site.folder);
    const wasThere = hadFolder || !refusal;
    if (!await this.#reaches((found) => !found, "plugins.refresh", {})) {
      throw new Failure("failed", "The plugin was removed, but the gateway still runs a copy of it.", SEE_WHY);
    }
    // A plugin that did not run has deleted nothing.
    if (isHere) await Promise.all(site.stored.map(remove));
    else if (wasThere && !hasForgotten) {
      const names = site.stored.map((path) => basename(path)).join(", ");
      this.say("What the plugin has stored, such as chat messages, stays in the gateway's state folder.");
      this.say(`Delete whichever of these are there: ${names}.`);
    }
    return wasConfigured || wasThere;
  }

  async #placeFolder(bundle: PluginBundle, site: Site, probeSeen: string): Promise<void> {
    const refusal = await this.#offerFolder(bundle, site.probe, probeSeen);
    if (refusal && isByPolicy(refusal)) throw stoppedByPolicy(refusal);
    // The call is too new for this gateway, or it does not count the connection as local.
    if (refusal) await writeFolder(site.folder, pluginFiles(bundle));
  }

  async #placePackage(bundle: PluginBundle): Promise<void> {
    this.say(`The gateway is elsewhere, so it is asked to fetch ${SPEC} from npm. That can take a few minutes.`);
    const refusal = await this.#refusalOf("plugins.install", packageRequest(bundle));
    if (refusal) throw packageRefused(refusal);
    const unused = await folderAsSeen(this.gateway);
    if (unused) this.say(`The gateway no longer uses ${unused}, which it did not install. Delete it on its host.`);
  }

  /** Has the gateway copy the plugin from `path`, which it knows as `seen`. */
  async #offerFolder(bundle: PluginBundle, path: string, seen: string): Promise<GatewayRpcError | undefined> {
    try {
      await writeFolder(path, pluginFiles(bundle));
      return await this.#refusalOf("plugins.install", { source: "local", path: seen, mode: "update" });
    } finally {
      await remove(path);
    }
  }

  async #refusalOf(method: string, params: object): Promise<GatewayRpcError | undefined> {
    try {
      await this.#patiently(() => this.gateway.call(method, params));
    } catch (error) {
      if (!isFinalRefusal(error)) throw error;
      return error;
    }
  }

  async #put(bundle: PluginBundle, placeFiles: () => Promise<void>): Promise<void> {
    // This throws, before any file is placed, if the settings forbid the plugin.
    const { plugins } = changeToInstall((await readConfig(this.gateway)).config);
    await placeFiles();
    if (plugins) await this.#configure(changeToInstall);
    if (await this.#reaches(runs(bundle), "plugins.reload", { plugins: [{ pluginId: PLUGIN_ID }] })) return;
    throw new Failure("failed", "The gateway has the plugin's files, but does not run it.", SEE_WHY);
  }

  async #checkRelease(): Promise<void> {
    const hello = await this.gateway.ready();
    if (dialectOf(hello).runsPlugin) return;
    const reason = `Gateway ${hello.server.version} is too old for the plugin.`;
    throw new Failure("invalid", reason, `Update it to ${releasesWith("runsPlugin")}.`);
  }

  async #checkScope(otherWay: string): Promise<void> {
    if (hasScope(await this.gateway.ready(), "operator.admin")) return;
    throw new Failure(
      "credentials",
      "Changing the gateway's plugins takes operator.admin, which this connection lacks.",
      `Ask for it with --scopes admin, which the gateway's owner may have to approve. Or: ${otherWay}`,
    );
  }

  async #configure(changeOf: (config: ConfigSnapshot["config"]) => SettingsChange): Promise<void> {
    let first: SettingsChange | undefined;
    await this.#patiently(async () => {
      const { hash, config } = await readConfig(this.gateway);
      const { plugins, note } = changeOf(config);
      first ??= { plugins, note };
      if (plugins) await patchConfig(this.gateway, hash, { plugins }, ["plugins.allow"]);
    });
    if (first?.note) this.say(first.note);
  }

  /** A changed configuration often does it. If not, `method` has the gateway read the folder again. */
  async #reaches(goal: (found?: Status) => boolean, method: string, params: object): Promise<boolean> {
    if (await this.#shows(goal)) return true;
    const { restartRequired } = await this.#patiently(() => this.gateway.call(method, params, applied))
      .catch((error) => isUnknownMethod(error) ? { restartRequired: true } : Promise.reject(error));
    if (restartRequired) {
      this.say(RESTARTING);
      await this.#patiently(() => this.gateway.call("gateway.restart.request", { reason: `${PLUGIN_ID} plugin` }));
    }
    const deadline = Date.now() + (restartRequired ? RESTART_MS : RELOAD_MS);
    while (!await this.#shows(goal)) {
      if (Date.now() > deadline) return false;
      await pause(ASK_AGAIN_MS);
    }
    return true;
  }

  async #shows(goal: (found?: Status) => boolean): Promise<boolean> {
    return goal(await this.#patiently(() => readStatus(this.gateway)));
  }

  /** Waits out a restart, but not a gateway that stays away. */
  async #patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    const deadline = Date.now() + RESTART_MS;
    while (true) {
      try {
        return await work();
      } catch (error) {
        if (!isRetryable(error) || Date.now() > deadline) throw error;
        await pause(this.gateway.hello ? this.gateway.retryDelayAfter(error) : ASK_AGAIN_MS);
      }
    }
  }
}
