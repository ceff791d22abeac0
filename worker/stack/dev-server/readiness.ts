import { Connection, isGrpcServiceError } from '@temporalio/client'
import { SEARCH_ATTRIBUTES } from '../../../core/temporal-names.ts'
import type { TemporalEndpoint } from '../temporal-endpoint.ts'

const NOT_FOUND = 5

/**
 * The port opens before the attributes are registered and before the history service has its shard. A query on
 * the attributes proves the first, and "no such workflow" the second. Neither leaves a trace in the Web UI.
 */
export async function acceptsWorkflows({ connection: options, namespace }: TemporalEndpoint): Promise<boolean> {
  // A new connection without retries each time, since gRPC backs off for a second after a refusal.
  const connection = Connection.lazy({ ...options, interceptors: [] })
  const service = connection.workflowService
  try {
    return await connection.withDeadline(Date.now() + 3_000, async () => {
      const query = SEARCH_ATTRIBUTES.map((name) => `${name} = ""`).join(' AND ')
      await service.countWorkflowExecutions({ namespace, query })
      return await service.describeWorkflowExecution({ namespace, execution: { workflowId: 'pawl-ready' } }).then(
        () => true,
        (error: unknown) => isGrpcServiceError(error) && error.code === NOT_FOUND,
      )
    })
  } catch {
    return false
  } finally {
    await connection.close()
  }
}
