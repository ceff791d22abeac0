/** The Keyword search attributes that Pawl's workflows carry. */
export const SEARCH_ATTRIBUTES = ['PawlProject', 'PawlRole', 'PawlHarness'] as const
