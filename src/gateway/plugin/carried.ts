import { Failure } from "../../common/errors.ts";
import { BUNDLE_GLOBAL, type PluginBundle } from "../../plugin/manifest.ts";

/** The plugin's code, which the build puts into the jobs that install it. */
export function carriedBundle(): PluginBundle {
  const bundle: PluginBundle | undefined = Reflect.get(globalThis, BUNDLE_GLOBAL);
  if (bundle) return bundle;
  throw new Failure("usage", "Only a built claw-acp carries the plugin.", 'Run "deno task build", and use that.');
}
