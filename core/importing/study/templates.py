"""Small tidy tables to fill in, by file name. Together they import as a study."""

TEMPLATES = {
    "simulations.csv": """\
model,case,member,variable,date,value,unit
Model A,North 2021,1,yield,,4.8,t/ha
Model A,North 2021,2,yield,,5.1,t/ha
Model A,North 2021,1,lai,2021-05-20,2.9,m2/m2
Model A,North 2021,2,lai,2021-05-20,3.2,m2/m2
Model B,North 2021,1,yield,,5400,kg/ha
Model B,North 2021,1,lai,2021-05-20,3.6,m2/m2
""",
    "observations.csv": """\
case,variable,date,value,sd,unit
North 2021,yield,,5.0,0.4,t/ha
North 2021,lai,2021-05-20,3.1,,m2/m2
North 2021,lai,2021-05-20,3.4,,m2/m2
""",
    "cases.csv": """\
case,sowing,rain_mm,use
North 2021,2020-10-18,412,calibration
""",
}
