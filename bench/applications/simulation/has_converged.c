/* Whether no unknown has moved by more than the tolerance. */
int has_converged(const double *now, const double *before, int n, double tolerance)
{
    for (int i = 0; i < n; i++)
        if (__builtin_fabs(now[i] - before[i]) > tolerance)
            return 0;
    return 1;
}
