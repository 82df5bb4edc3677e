"""An invented clinic's tables, and model-written programs over them in the style of a strong model."""

import numpy as np
import pandas as pd

_random = np.random.default_rng(7)
_MONTHS = pd.date_range("2023-01-01", periods=12, freq="MS").month_name()


def _with_gaps(values, share):
    return pd.Series(values).mask(_random.random(len(values)) < share)


_joined = pd.Timestamp("2022-01-01") + pd.to_timedelta(_random.integers(0, 700, 60), "D")
patients = pd.DataFrame(
    {
        "patient": [f"P{number:03}" for number in range(60)],
        "town": _random.choice(["Ely", "ely ", "Diss", "Wells"], 60, p=[0.35, 0.1, 0.3, 0.25]),
        "sex": _random.choice(["F", "M"], 60),
        "insurer": _with_gaps(_random.choice(["Axa", "Bupa"], 60), 0.3),
        "bmi": _with_gaps(_random.normal(27, 4, 60).round(2), 0.2),
        "excess": _random.integers(50, 900, 60),
        "joined": _joined,
        "left": _with_gaps(_joined + pd.to_timedelta(_random.integers(60, 600, 60), "D"), 0.6),
        "app": _random.choice(["1.2.0", "1.9.3", "1.10.1"], 60),
    }
)
_arrived = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.sort(_random.integers(0, 780_000, 900)), "min")
visits = pd.DataFrame(
    {
        "visit": range(5001, 5901),
        "patient": _random.choice([*patients["patient"][:54], "P900"], 900),
        "ward": _random.choice(["Ward 2", "Ward 9", "Ward 10"], 900),
        "arrived": _arrived,
        "discharged": _arrived + pd.to_timedelta(_random.integers(30, 4000, 900), "min"),
        "fee": _random.uniform(40, 400, 900).round(2),
        "discount": _with_gaps(_random.choice([0.1, 0.25], 900), 0.7),
        "pain": _random.integers(0, 10, 900),
        "complaint": _random.choice(["Fever and cough", "mild fever", "sprain", "Back pain"], 900),
    }
)
tests = pd.DataFrame(
    {
        "visit": _random.choice(visits["visit"], 500),
        "kind": _random.choice(["Blood", "Scan", "Swab"], 500),
        "cost": _random.uniform(5, 90, 500).round(2),
    }
)
budget = pd.DataFrame({"month": _MONTHS, "spend": [11, 14, 13, 19, 22, 21, 30, 38, 29, 20, 17, 12]})
doctors = pd.DataFrame(
    {
        "doctor": ["Abe", "Bo", "Cy", "Di", "Ed", "Flo"],
        "team": ["Day", "Day", "Day", "Night", "Night", "Night"],
        "town": ["Ely", "Diss", "WELLS", "Ely", "Diss", "Ely"],
        "years": [12, 12, 3, 12, 7, 7],
        "rating": [4.1, 4.7, 3.9, 4.4, 4.8, 4.0],
    }
)
TABLES = {"visits": visits, "patients": patients, "tests": tests, "budget": budget, "doctors": doctors}
NAMES = "v, p, t, b, d = tables.values()\n"

_COSTS = "c = t.groupby('visit')['cost'].sum()\n"
_DAY = "day = pd.Timestamp('2023-06-30')\n"
_CLEAN = "p.assign(town=p.town.str.strip().str.title())"

# The check that must object, a wrong program, and a right one, whose answer the other treatment must give.
MISTAKES = [
    ("missing_counted", "answer = (p.bmi >= 30).mean()", "answer = (p.bmi.dropna() >= 30).mean()"),
    (
        "missing_counted",
        "obese = p.query('bmi >= 30')\nanswer = 100 * len(obese) / len(p)",
        "answer = 100 * (p.bmi >= 30).sum() / p.bmi.count()",
    ),
    (
        "missing_counted",
        "answer = p.assign(band=np.where(p.bmi < 25, 'low', 'high')).groupby('band').excess.mean()",
        "k = p[p.bmi.notna()]\nanswer = k.groupby(np.where(k.bmi < 25, 'low', 'high')).excess.mean()",
    ),
    (
        "missing_counted",
        "answer = p.assign(high=lambda x: x.bmi.gt(30)).groupby('sex').high.mean()",
        "answer = p.dropna(subset='bmi').assign(high=lambda x: x.bmi.gt(30)).groupby('sex').high.mean()",
    ),
    (
        "missing_counted",
        "def band(x):\n    return 'low' if x < 25 else 'high'\nanswer = (p.bmi.apply(band) == 'high').sum()",
        "answer = (p.bmi >= 25).sum()",
    ),
    (
        "open_ended",
        _DAY + "answer = len(p[(p.joined <= day) & (p.left > day)])",
        _DAY + "answer = len(p[(p.joined <= day) & (p.left.isna() | (p.left > day))])",
    ),
    (
        "open_ended",
        _DAY + "answer = p.query('joined <= @day <= left').excess.sum()",
        _DAY + "answer = p[(p.joined <= day) & ~(p.left < day)].excess.sum()",
    ),
    (
        "missing_spread",
        "answer = (v.fee * (1 - v.discount)).sum()",
        "answer = v.fee.sum() - (v.fee * v.discount).sum()",
    ),
    (
        "missing_spread",
        _COSTS
        + "m = v.join(c, on='visit')\nm['bill'] = m.fee + m.cost\nanswer = m.groupby('ward').bill.sum()",
        _COSTS + "answer = (v.fee + v.visit.map(c).fillna(0)).groupby(v.ward).sum()",
    ),
    (
        "missing_spread",
        _COSTS + "answer = (v.set_index('visit').fee + c).sum()",
        _COSTS + "answer = v.set_index('visit').fee.add(c, fill_value=0).sum()",
    ),
    (
        "missing_spread",
        _COSTS + "m = v.join(c, on='visit')\nm['fee'] -= m.cost\nanswer = m.fee.sum()",
        _COSTS + "answer = v.fee.sub(v.visit.map(c), fill_value=0).sum()",
    ),
    (
        "outside_bins",
        "answer = pd.cut(v.pain, [0, 4, 9]).value_counts(sort=False).iloc[0]",
        "answer = pd.cut(v.pain, [-1, 4, 9]).value_counts(sort=False).iloc[0]",
    ),
    (
        "day_cut_off",
        "answer = len(v.query(\"arrived == '2023-05-31'\"))",
        "answer = (v.arrived.dt.normalize() == '2023-05-31').sum()",
    ),
    (
        "join_multiplied_rows",
        "answer = v.merge(t).rename(columns={'fee': 'paid'}).paid.sum()",
        "answer = v.merge(t).drop_duplicates('visit').fee.sum()",
    ),
    (
        "text_order",
        "answer = p.groupby('sex').agg(newest=('app', 'max')).newest.tolist()",
        "answer = [app for app in p.app.unique() if app.startswith('1.10')] * p.sex.nunique()",
    ),
    ("missing_key", "answer = p.groupby('insurer').excess.sum().sum()", "answer = p.excess.sum()"),
    (
        "unmatched_keys",
        "answer = v.merge(p, on='patient').fee.sum()",
        "answer = v.merge(p, on='patient', how='left').fee.sum()",
    ),
    (
        "unmatched_keys",
        "answer = p.town.map({'Ely': 3, 'Diss': 5, 'Wells': 9}).sum()",
        f"answer = {_CLEAN}.town.map({{'Ely': 3, 'Diss': 5, 'Wells': 9}}).sum()",
    ),
    (
        "join_multiplied_rows",
        "answer = v.merge(t).query('kind == \"Scan\"').fee.mean()",
        "answer = v[v.visit.isin(t.query('kind == \"Scan\"').visit)].fee.mean()",
    ),
    (
        "join_multiplied_rows",
        "answer = v.merge(t, on='visit').pivot_table(index='ward', values='fee', aggfunc='sum')",
        "answer = v.merge(t[['visit']].drop_duplicates()).groupby('ward')[['fee']].sum()",
    ),
    (
        "join_multiplied_rows",
        "m = v.merge(t, on='visit', how='left').merge(p[['patient', 'sex']], how='left', on='patient')\n"
        "answer = m.groupby('ward').agg(fees=('fee', 'sum'), costs=('cost', 'sum'))",
        _COSTS
        + "answer = v.join(c, on='visit').groupby('ward').agg(fees=('fee', 'sum'), costs=('cost', 'sum'))",
    ),
    (
        "join_multiplied_rows",
        "m = v.merge(t, on='visit', how='left').fillna({'cost': 0})\nanswer = (m.fee - m.cost).sum()",
        "answer = v.fee.sum() - t.cost.sum()",
    ),
    (
        "join_multiplied_rows",
        "answer = v.merge(t, how='left').set_index('arrived').resample('QS').fee.sum()",
        "answer = v.resample('QS', on='arrived').fee.sum()",
    ),
    (
        "join_multiplied_rows",
        "def total(rows):\n    return rows['excess'].sum()\nanswer = p.merge(v, how='left').pipe(total)",
        "answer = p.excess.sum()",
    ),
    (
        "day_cut_off",
        "answer = v.query(\"'2023-02-01' <= arrived <= '2023-05-31'\").fee.sum()",
        "answer = v.query(\"'2023-02-01' <= arrived < '2023-06-01'\").fee.sum()",
    ),
    (
        "day_cut_off",
        "s = v.set_index('arrived')\nanswer = len(s[s.index <= pd.Timestamp(2023, 5, 31)])",
        "answer = len(v.set_index('arrived').loc[:'2023-05-31'])",
    ),
    (
        "years_merged",
        "answer = v.arrived.dt.month_name().value_counts().max()",
        "answer = v.arrived.dt.to_period('M').value_counts().max()",
    ),
    (
        "years_merged",
        "answer = v.assign(q=v.arrived.dt.quarter).pivot_table('fee', 'q', aggfunc='sum').fee.max()",
        "answer = v.groupby([v.arrived.dt.year, v.arrived.dt.quarter]).fee.sum().max()",
    ),
    (
        "days_lost",
        "answer = ((v.discharged - v.arrived).dt.seconds / 3600).mean()",
        "s = v.discharged - v.arrived\nanswer = (s.dt.days * 24 + s.dt.seconds / 3600).mean()",
    ),
    (
        "missed_spellings",
        "answer = p.loc[p.town.isin(['Ely', 'Diss']), 'excess'].mean()",
        "answer = p.loc[p.town != 'Wells', 'excess'].mean()",
    ),
    (
        "missed_spellings",
        "answer = v.complaint.str.contains('fever|cough|back').mean()",
        "answer = (v.complaint.str.contains('fever') | v.complaint.str.contains('Fever|Back')).mean()",
    ),
    (
        "missed_spellings",
        "answer = p.pivot_table(index='town', values='excess', aggfunc='sum').excess.max()",
        f"answer = {_CLEAN}.groupby('town').excess.sum().max()",
    ),
    (
        "text_order",
        "answer = p.sort_values('app').app.iloc[-1]",
        "answer = max(p.app.unique(), key=lambda app: [int(part) for part in app.split('.')])",
    ),
    ("text_order", "answer = (p.app >= '1.9.0').sum()", "answer = (p.app != '1.2.0').sum()"),
    ("text_order", "answer = max(v.ward)", "answer = v.ward[v.ward.str[5:].astype(int).idxmax()][:7]"),
    (
        "text_order",
        "answer = b.pivot_table(index='month', values='spend').spend.pct_change().idxmax()",
        "answer = b.groupby('month', sort=False).spend.sum().pct_change().idxmax()",
    ),
    (
        "text_order",
        "answer = b.set_index('month').sort_index().spend.cumsum()['March']",
        "answer = b.set_index('month').spend.cumsum()['March']",
    ),
    (
        "tie",
        "answer = d.sort_values('years', ascending=False, kind='stable').head(1).doctor.item()",
        "answer = d[d.years == d.years.max()].doctor.tolist()",
    ),
    (
        "tie",
        "answer = d.set_index('doctor').years.idxmax()",
        "answer = d.nlargest(1, 'years', keep='all').doctor.tolist()",
    ),
    (
        "tie",
        "answer = d.nlargest(4, 'years').doctor.tolist()[-1]",
        "answer = d.sort_values(['years', 'rating'], ascending=[False, True]).doctor.iloc[3]",
    ),
    ("tie", "answer = d.team.mode()[0]", "answer = d.team.mode().tolist()"),
    (
        "tie",
        "answer = d.loc[d.groupby('team').years.idxmax(), 'doctor'].tolist()",
        "answer = d.sort_values(['years', 'rating']).groupby('team').doctor.last().tolist()",
    ),
    ("never_true", "answer = (p.bmi == np.nan).sum()", "answer = p.bmi.isna().sum()"),
    (
        "never_true",
        "v['day'] = v.arrived.dt.weekday\nanswer = v[v.day.isin([6, 7])].fee.mean()",
        "answer = v[v.arrived.dt.weekday >= 5].fee.mean()",
    ),
    (
        "changed_nothing",
        "p['bmi'].fillna(0, inplace=True)\nanswer = p.bmi.mean()",
        "p.fillna({'bmi': 0}, inplace=True)\nanswer = p.bmi.mean()",
    ),
    (
        "changed_nothing",
        "v['fee'][v.pain > 8] = 0\nanswer = v.fee.sum()",
        "v.loc[v.pain > 8, 'fee'] = 0\nanswer = v.fee.sum()",
    ),
    (
        "changed_nothing",
        "t.drop_duplicates('visit')\nanswer = len(t)",
        "tables['tests'].drop_duplicates('visit', inplace=True)\nanswer = len(t)",
    ),
]

# No other treatment can be computed for these.
IMPOSSIBLE = [
    "h = v.arrived.dt.hour\nanswer = ((h >= 22) & (h < 6)).sum()",
    "answer = v.arrived.dt.hour.between(22, 5).sum()",
    "answer = len(v[(v.fee > 50) & (v.ward == 'Ward 2') & (v.ward == 'Ward 9')])",
]

# Often meant, so the answer stays agreed. Each comes with words of its note.
NOTED = [
    ("answer = p.bmi.mean()", 'missing "bmi" and were left out of an average'),
    ("answer = (p.left - p.joined).dt.days.mean()", 'missing "left" and were left out of an average'),
    ("answer = p.insurer.value_counts(normalize=True)", 'missing "insurer" and were left out of every group'),
    ("answer = (p.left > '2023-06-30').sum()", "left out by a test for later dates"),
    ("answer = (p.insurer != 'Axa').sum()", "counted as different"),
    ("answer = (p.insurer == 'Axa').mean()", "counted as not matching"),
    (
        "answer = p.merge(v.groupby('patient').size().rename('n').reset_index()).n.mean()",
        "6 of 60 rows found no",
    ),
    ("answer = t.kind.map({'Blood': 1, 'Scan': 3}).sum()", 'Their keys are "Swab"'),
    ("answer = v[v.arrived.dt.month == 3].fee.sum()", "2 different years"),
    ("answer = (v.arrived.dt.dayofweek > 5).sum()", "picks Sunday"),
    ("answer = t.visit.map(v.set_index('visit').fee).sum()", "500 copies"),
    ("answer = (v.discount > 10).sum()", "run from 0.1 to 0.25"),
]

# Each with its question, since a right program must draw no hint from a strong model's profile either.
SOUND = [
    ("Are any tests for unknown visits?", "answer = t.loc[~t.visit.isin(v.visit), 'visit'].tolist()"),
    ("List the visits that cost over 1000.", "answer = v.query('fee > 1000')"),
    ("What did visits over 1000 bring in?", "answer = v[v.fee > 1000].fee.sum()"),
    ("Which wards had no visits?", "n = v.groupby('ward').patient.count()\nanswer = list(n[n == 0].index)"),
    ("When did fees first pass 9000?", "answer = v.arrived[(v.fee.cumsum() > 9000).idxmax()]"),
    ("Count fees in bands.", "answer = pd.cut(v.fee, np.array([0, 100, 250, 500])).value_counts(sort=False)"),
    ("Give the quartiles of fees.", "answer = v.fee.quantile(pd.Series([0.25, 0.5, 0.75]))"),
    (
        "What is the lab's levy?",
        "rates = pd.DataFrame({'kind': ['Blood', 'Scan', 'Swab'], 'levy': [2.5, 9.0, 1.5]})\n"
        "answer = t.merge(rates).levy.sum()",
    ),
    (
        "What excess was in force each quarter?",
        "q = pd.DataFrame({'day': pd.date_range('2023-01-01', periods=4, freq='QS')})\n"
        "answer = p.merge(q, how='cross')"
        ".query('joined <= day and not left <= day').groupby('day').excess.sum()",
    ),
    ("What do tests cost by ward?", "answer = t.merge(v, on='visit').groupby('ward').cost.sum()"),
    (
        "Split each fee over its tests by cost.",
        "m = t.merge(v)\n"
        "answer = (m.fee * m.cost / m.groupby('visit').cost.transform('sum')).groupby(m.kind).sum()",
    ),
    ("Mean fee of tested visits?", "answer = v.merge(t).groupby('visit').fee.mean().mean()"),
    ("Mean fee of tested visits?", "answer = v.merge(t).drop_duplicates('visit').fee.mean()"),
    (
        "What share of visits had a test?",
        "answer = (v.join(t.groupby('visit').cost.sum(), on='visit').cost > 0).mean()",
    ),
    ("How many joined in 2022 and left later?", "answer = ((p.joined < '2023') & (p.left >= '2023')).sum()"),
    ("What share left within 90 days?", "answer = ((p.left - p.joined).dt.days <= 90).mean()"),
    (
        "How far are painful visits above their ward's mean?",
        "m = v.join(v.groupby('ward').fee.mean().rename('usual'), on='ward')\n"
        "answer = (m.fee - m.usual)[m.pain > 7].sum()",
    ),
    ("What share had a discount?", "answer = (v.discount > 0).mean()"),
    ("Mean excess of the obese, less the mean?", "answer = p[p.bmi > 30].excess.mean() - p.excess.mean()"),
    ("Variance of BMI?", "answer = ((p.bmi - p.bmi.mean()) ** 2).sum() / (p.bmi.count() - 1)"),
    ("How often did spend rise?", "answer = (b.spend.diff() > 0).mean()"),
    ("Total change in spend?", "answer = (b.spend - b.spend.shift()).sum()"),
    ("How many left in 2023?", "answer = int(((p.left >= '2023-01-01') & (p.left <= '2023-12-31')).sum())"),
    (
        "Fees by month in 2023?",
        "y = v[v.arrived.dt.year == 2023]\nanswer = y.groupby(y.arrived.dt.month).fee.sum()",
    ),
    ("Which calendar month is dearest?", "answer = v.groupby(v.arrived.dt.month).fee.mean().idxmax()"),
    ("Fees by weekday?", "answer = v.groupby(v.arrived.dt.day_name()).fee.sum()"),
    (
        "Which weekday is dearest?",
        "answer = v.groupby(v.arrived.dt.day_name()).fee.sum().sort_values().index[-1]",
    ),
    ("Plot spend by month.", "b.groupby('month').spend.sum().plot.bar()"),
    ("Which wards are there?", "answer = sorted(v.ward.unique())"),
    ("Who are the three longest serving?", "answer = d.sort_values('years').tail(3).doctor.tolist()"),
    ("What is the longest service?", "answer = d.sort_values('years').years.iloc[-1]"),
    ("Who has the best rating?", "answer = d.sort_values('rating', ascending=False).iloc[0].doctor"),
    ("How many fees were 100.001 to 100.002?", "answer = ((v.fee > 100.001) & (v.fee < 100.002)).sum()"),
    ("Visits in May 2022?", "answer = ((v.arrived.dt.year == 2022) & (v.arrived.dt.month == 5)).sum()"),
    ("Mean excess in Diss?", "answer = p.groupby('town').excess.mean()['Diss']"),
    ("Excess by insurer?", "answer = p.groupby('insurer', dropna=False).excess.sum()"),
    ("Monthly fees?", "answer = v.set_index('arrived').fee.resample('MS').sum().rolling(3).mean().max()"),
    (
        "Count by kind.",
        "n = {'a': {}}\nfor kind in t.kind.unique():\n    n[kind] = {}\n"
        "    n[kind]['n'] = (t.kind == kind).sum()\nanswer = n",
    ),
]
