import type { Connection } from '@temporalio/client'
import { messageOf, PawlError } from '../core/errors.ts'
import { SEARCH_ATTRIBUTES } from '../core/temporal-names.ts'

const KEYWORD = 2

/** For an outside server. The embedded one is started with them. */
export async function registerSearchAttributes(
  { operatorService, workflowService }: Connection,
  namespace: string,
): Promise<void> {
  // Temporal Cloud has no operator service, so a query is what tells whether they are there.
  const query = SEARCH_ATTRIBUTES.map((name) => `${name} = ''`).join(' AND ')
  if (await workflowService.countWorkflowExecutions({ namespace, query }).catch(() => undefined)) return
  try {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace })
    const missing = SEARCH_ATTRIBUTES.filter((name) => !customAttributes[name]).map((name) => [name, KEYWORD])
    if (missing.length > 0)
      await operatorService.addSearchAttributes({ namespace, searchAttributes: Object.fromEntries(missing) })
  } catch (error) {
    throw new PawlError(
      `Temporal's namespace "${namespace}" is not ready for Pawl: ${messageOf(error)}\n` +
        `Create it, with the Keyword search attributes ${SEARCH_ATTRIBUTES.join(', ')}.`,
    )
  }
}
