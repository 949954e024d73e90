/* Narrows a selection vector by a second column. */
int refine_selection(int *restrict out, const int *restrict rows, int n, const int *restrict column,
                     int limit)
{
    int k = 0;
    for (int i = 0; i < n; i++)
        if (column[rows[i]] < limit)
            out[k++] = rows[i];
    return k;
}
