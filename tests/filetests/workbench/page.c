// requires: chromium
// run: passel cc -O3 -c --record=recording %s && passel report recording --html=page.html
// run: bash %S/inputs/browse 'page.html#function=find&view=source'
// check: data-ready=
// check: <h2 id="name">find</h2>
// check: &lt;/script&gt;&lt;img src=x&gt;
// check: class="applied"
// check: find:
// run: bash %S/inputs/browse 'page.html#function=find&view=changes&version=1'
// check: <div class="removed">-
// run: bash %S/inputs/browse 'page.html#function=find&view=graph&version=2'
// check: class="back"
long find(const int *values, long count) {
    /* </script><img src=x> */
    for (long i = 0; i < count; i++)
        if (values[i] == 42) return i;
    return -1;
}
