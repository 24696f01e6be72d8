/** A message that fails a group's need for a mention reaches no plugin. So that need is lifted while it is bound. */
import { patchOverrides, readGroupActivation } from "../../../gateway/sessions/overrides.ts";
import type { ChatContext } from "../context.ts";
import { sessionKeyOf } from "../places.ts";

const isGroup = (conversation: string) => /:(group|channel):/.test(conversation);

/** The groups that have been bound or unbound since their setting was last seen to. */
export function unsettled({ checkpoints, plane: { store } }: ChatContext): string[] {
  const bound = new Set(store.bindings().map(({ conversation }) => conversation).filter(isGroup));
  return [...bound.symmetricDifference(new Set(checkpoints.having("activation")))];
}

export async function settleActivation(context: ChatContext, conversation: string): Promise<void> {
  const { gateway, checkpoints, plane: { store } } = context;
  const { activation, displaced } = checkpoints.of(conversation).inbound;
  if (displaced || !unsettled(context).includes(conversation)) return;
  const key = sessionKeyOf(conversation);
  if (activation !== undefined) {
    await patchOverrides(gateway, key, { groupActivation: activation });
    return checkpoints.change(conversation, { inbound: { activation: undefined } });
  }
  const read = await readGroupActivation(gateway, key);
  // After a crash between the two steps below, the group would show our setting as its own.
  const own = store.once(`activation ${conversation} ${store.bindingAt(conversation)?.createdAt}`, () => read);
  await patchOverrides(gateway, key, { groupActivation: "always" });
  checkpoints.change(conversation, { inbound: { activation: own } });
}
