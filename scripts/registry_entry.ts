/** `deno task registry-entry`: writes agent.json and icon.svg into dist/, once that holds every archive. */
import { writeRegistryEntry } from "./release/dist.ts";
import { repositoryAt } from "./release/repository.ts";
import { runScript } from "./run_script.ts";

await runScript(() => {
  const [address, extra] = Deno.args;
  if (!address || extra) throw new Error("Usage: deno task registry-entry https://github.com/OWNER/REPOSITORY");
  writeRegistryEntry(repositoryAt(address));
});
